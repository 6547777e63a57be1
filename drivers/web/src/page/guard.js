// Stands between aiming and the input's arrival. If the page changed in that moment and the input
// lands elsewhere, the app never hears of it, so the driver can safely try again.

import { intercept, nextFrame, pause, scriptsRun } from './activity.js';
import { NotReady, current, takeAim } from './aim.js';
import { hitAt, nameCover } from './cover.js';
import { boxesOf, elementOf, handleOf, lineage } from './dom.js';
import { isChecked, labelElementsOf, operatedBy, roleOf } from './semantics.js';

const PRESSES = ['pointerdown', 'touchstart', 'mousedown'];
const RELEASES = ['pointerup', 'touchend', 'mouseup', 'click', 'dblclick', 'auxclick', 'contextmenu'];
/** Input crosses processes, and a finger's click comes some time after it lifts. */
const ARRIVAL_MS = 500;

/** @typedef {Awaited<ReturnType<typeof takeAim>>} Aimed */
/** @type {{ handle: number, aimed: Aimed, landed?: Element, missed?: boolean, clicked?: boolean, slipped?: boolean, catchesChooser: boolean } | undefined} */
let armed;
/** The last tap, and the tick that its control had straight after it. @type {{ aimed: Aimed, control?: Element, checked?: boolean } | undefined} */
let lastTap;
/** The file field whose chooser was kept from opening. @type {HTMLInputElement | undefined} */
export let caughtFileField;

/** @param {unknown} target */
function catchChooser(target) {
  const caught = !!armed?.catchesChooser && target instanceof HTMLInputElement && target.type === 'file';
  if (caught) caughtFileField = target;
  return caught;
}

/** @param {Aimed} aimed */
function hasMovedAway({ node, point: { x, y } }) {
  const boxes = boxesOf(node);
  return boxes.length > 0 && !boxes.some((box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
}

/** @param {Event} event */
function onInput(event) {
  const [landed] = event.composedPath();
  if (!armed || !(landed instanceof Element)) return;
  if (event.type === 'click' && catchChooser(landed)) event.preventDefault();
  if (!event.isTrusted) return;
  if (!armed.landed && PRESSES.includes(event.type)) {
    armed.landed = landed;
    armed.missed = !armed.aimed.reaches(landed);
    if (!armed.missed) lastTap = { aimed: armed.aimed, control: operatedBy(landed) };
  }
  if (event.type === 'click') armed.clicked = true;
  // What opens over the target on a press is the app's answer; a target that moves away gets no click.
  if (event.type === 'mouseup' && !armed.missed && !armed.aimed.reaches(landed)) armed.slipped = hasMovedAway(armed.aimed);
  if (armed.missed) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

export function startGuarding() {
  for (const type of [...PRESSES, ...RELEASES]) addEventListener(type, onInput, { capture: true, passive: false });
  const noteTick = (/** @type {Event} */ event) => {
    if (lastTap?.control === event.composedPath()[0]) lastTap.checked = isChecked(lastTap.control, roleOf(lastTap.control));
  };
  addEventListener('click', noteTick, true);
  // Apps open the chooser of a field that is in no document, where no listener hears it.
  for (const name of ['click', 'showPicker'].filter((method) => method in HTMLInputElement.prototype)) {
    intercept(HTMLInputElement.prototype, name, (call, _, field) => (catchChooser(field) ? undefined : call()));
  }
}

/** Aims, and watches the next press if asked to. @param {import('./aim.js').Aim & { guard?: boolean, catchesChooser?: boolean }} request */
export async function aimAndGuard(request) {
  armed = undefined;
  const aimed = await takeAim(request);
  if (request.guard && scriptsRun) {
    armed = { handle: request.handle, aimed, catchesChooser: !!request.catchesChooser };
    caughtFileField = undefined;
  }
  const { left, top, right, bottom } = aimed.box;
  return { point: aimed.point, bounds: { x: left, y: top, width: right - left, height: bottom - top } };
}

/** Ends the watch. It throws unless the press reached its target. @param {{ handle: number, awaitsClick: boolean, isTap: boolean }} request */
export async function confirmPress({ handle, awaitsClick, isTap }) {
  const watched = armed;
  // In a new document there is no watch: the press led here.
  if (watched?.handle !== handle) return;
  const waiting = () => !watched.landed || (!watched.missed && ((awaitsClick && !watched.clicked) || (watched.catchesChooser && !caughtFileField)));
  for (let waited = 0; waiting() && waited < ARRIVAL_MS; waited += 10) await pause(10);
  if (watched.missed) await nextFrame();
  armed = undefined;
  if (!watched.landed) throw new Error('the press was sent, but the page did not receive it');
  if (isTap && watched.slipped) throw new Error('the element moved away between press and release, so it got no click');
  if (watched.missed) throw new NotReady('covered', nameCover(watched.landed, elementOf(watched.aimed.node) ?? watched.landed));
}

/** Whether what was last tapped in this document is still under the pointer. */
export function pointerRestsOnTarget() {
  const hit = lastTap && current(lastTap.aimed.node) && hitAt(lastTap.aimed.point);
  return !!hit && !!lastTap?.aimed.reaches(hit);
}

/** A hidden entry for the control last ticked, if it has left the screen. @param {Record<string, any>[]} elements */
export function departedTick(elements) {
  if (!lastTap?.control || lastTap.checked === undefined) return [];
  const { control, aimed } = lastTap;
  const checked = control.isConnected ? isChecked(control, roleOf(control)) : lastTap.checked;
  const standIns = lineage(elementOf(aimed.node)).filter((outer) => outer === control || labelElementsOf(control).some((label) => label === outer));
  const handle = handleOf(standIns[0] ?? aimed.node);
  return elements.some((element) => element.handle === handle) ? [] : [{ parent: 0, handle, checked, hidden: true }];
}
