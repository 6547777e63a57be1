// Finding a point at which input really reaches a node, and whether the node can be seen.

import { PULSE_MS, hasChangedSinceFrame, isPulsing, nextFrame, noteInput, pause, runningAnimations } from './activity.js';
import { hiderAt, hitAt, nameCover, standsFor } from './cover.js';
import { boxesOf, elementOf, hasSize, holds, intersection, isFrame, lineage, nodeOf, parentOf, pointIn, union, viewportBox } from './dom.js';
import { clippersOf, windowOf } from './region.js';
import { bringIntoView, rememberScrolling } from './scrolling.js';
import { labelElementsOf, operatedBy } from './semantics.js';
import { lastBoxes, placementOf } from './snapshot.js';

/** @typedef {import('./dom.js').Box} Box */
/** @typedef {import('./dom.js').Point} Point */
/**
 * A node, and optionally one point of it: from its corner, or for a frame in the frame's viewport.
 * @typedef {{ handle: number, at?: Point | null }} Aim
 */
/** @typedef {{ obstacle: string, what?: string }} Obstacle */

/** Where in the window to try a node that sticky bars may cover. */
const PLACES = [0.5, 0.7, 0.3, 0.85, 0.15, 0.95, 0.05];
const SHARES = [0.5, 0.25, 0.75, 0.1, 0.9, 0.02, 0.98];
const MOVING_PROPERTIES = /^(transform|translate|scale|rotate|top|left|right|bottom|inset|margin|(max|min)?(width|height))/i;
const EDGE = 'the edge of what can be scrolled into view';

/** Thrown when a command must wait; the driver gets it as an `Obstacle`. */
export class NotReady extends Error {
  /** @param {string} obstacle @param {string} [what] */
  constructor(obstacle, what) {
    super(obstacle);
    this.reason = { obstacle, what };
  }
}

/** The node itself, or the identical one that a redraw has put in its place. @param {Node | undefined} node @returns {Node | undefined} */
export function current(node) {
  if (!node || node.isConnected) return node;
  const box = lastBoxes.get(node);
  const old = lineage(elementOf(node));
  if (!box || !old.length) return undefined;
  const twinRoot = lineage(hitAt(pointIn(box, 0.5, 0.5))).find((outer) => outer.isEqualNode(old[old.length - 1]));
  /** @type {Node | undefined} */
  let twin = twinRoot;
  for (const step of [...(node === old[0] ? [] : [node]), ...old.slice(0, -1)].reverse()) {
    twin = twin?.childNodes[[...(step.parentNode?.childNodes ?? [])].indexOf(/** @type {ChildNode} */ (step))];
  }
  if (twin) lastBoxes.set(twin, box);
  return twin;
}

/** @param {number} handle */
export function liveNode(handle) {
  const node = current(nodeOf(handle));
  if (!node) throw new NotReady('stale');
  return node;
}

/** A node's boxes, or the few pixels around the one point asked for. @param {Node} node @param {Point | null} [at] @returns {Box[]} */
function areasOf(node, at) {
  const boxes = boxesOf(node);
  if (!boxes.length) throw new NotReady('stale');
  if (!at) return boxes;
  const { left, top } = union(boxes);
  const origin = isFrame(elementOf(node)) ? placementOf(elementOf(node)) : { x: left, y: top, scale: 1 };
  const [x, y] = [origin.x + at.x * origin.scale, origin.y + at.y * origin.scale];
  return [{ left: x - 2, top: y - 2, right: x + 2, bottom: y + 2 }];
}

/** What is in view of a node right now, and whether that is all that could be. @param {Node} node @param {Point | null} [at] */
function inView(node, at) {
  const holder = node.nodeType === Node.TEXT_NODE ? elementOf(node) : /** @type {Element} */ (node);
  const view = clippersOf(holder).map(windowOf).reduce(intersection, viewportBox());
  const areas = areasOf(node, at);
  const parts = areas.map((area) => intersection(area, view)).filter(hasSize);
  const height = (/** @type {Box} */ box) => box.bottom - box.top;
  const whole = parts.length > 0 && height(union(parts)) >= Math.min(height(union(areas)), height(view)) - 1;
  return { parts: at && parts.length ? areas : parts, whole };
}

/** @param {Box} box @param {number} across @param {number} down */
function pixelIn(box, across, down) {
  const { x, y } = pointIn(box, across, down);
  return { x: Math.min(Math.round(x), Math.ceil(box.right) - 1), y: Math.min(Math.round(y), Math.ceil(box.bottom) - 1) };
}

/** A point in `parts` that reaches `element`, or else what is in the way. @param {Element} element @param {Box[]} parts @param {boolean} exact */
function search(element, parts, exact) {
  const shares = exact ? [0.5] : SHARES;
  /** @type {{ point: Point, hit: Element | null }[]} */
  const misses = [];
  for (const down of shares) {
    for (const part of parts) {
      for (const across of shares) {
        const point = pixelIn(part, across, down);
        const hit = hitAt(point);
        if (hit && (standsFor(element, hit) || (exact && holds(element, hit)))) return { point, hit };
        misses.push({ point, hit });
      }
    }
  }
  // A wrapper that one control fills entirely can only mean that control.
  const [first] = misses;
  const inner = first?.hit && holds(element, first.hit) && operatedBy(first.hit);
  if (inner && first.hit && misses.every(({ hit }) => hit && operatedBy(hit) === inner)) return { point: first.point, hit: first.hit };
  return { cover: first?.hit ? nameCover(first.hit, element) : EDGE };
}

/**
 * Tries `attempt` with the node where it is, then scrolled to each of `places`.
 * @template T @param {Node} node @param {Aim['at']} at @param {number[]} places @param {(parts: Box[]) => T | undefined} attempt
 */
function atEachPlace(node, at, places, attempt) {
  const here = inView(node, at);
  let result = here.whole ? attempt(here.parts) : undefined;
  for (const place of places) {
    if (result) break;
    bringIntoView(elementOf(node), () => union(areasOf(node, at)), place);
    result = attempt(inView(node, at).parts);
  }
  return result;
}

/** Scrolls until input can reach the node, or leaves the page as it was and names the cover. @param {Node} node @param {Aim['at']} at */
function locate(node, at) {
  const element = elementOf(node);
  const scrolling = rememberScrolling(element);
  let cover = '';
  const anywhere = (/** @type {Box[]} */ parts) => {
    const own = search(element, parts, !!at);
    const labels = own.point || at ? [] : labelElementsOf(element).filter((label) => boxesOf(label).length);
    const { point, hit } = labels.length ? search(element, labels.flatMap((label) => inView(label).parts), false) : own;
    cover ||= own.cover ?? '';
    return point && { point, hit };
  };
  // Rather scroll clear of a bar than aim at the sliver beside it.
  let found = atEachPlace(node, at, PLACES, (parts) => {
    const middle = parts.length ? hitAt(pixelIn(parts[0], 0.5, 0.5)) : null;
    return middle && (holds(element, middle) || standsFor(element, middle)) ? anywhere(parts) : undefined;
  });
  if (!found) scrolling.restore();
  found ??= atEachPlace(node, at, [0.5], anywhere);
  if (!found) scrolling.restore();
  return { found, cover, scrolling };
}

/** @param {Node} node */
function centreOf(node) {
  return pointIn(union(areasOf(node)), 0.5, 0.5);
}

/** @param {Point} a @param {Point} b */
function differ(a, b) {
  return Math.abs(a.x - b.x) + Math.abs(a.y - b.y) > 0.1;
}

/** Lets enough time pass to see a node move, unless nothing could be moving it. @param {Node} node @param {boolean} scrolled */
async function requireStill(node, scrolled) {
  const around = lineage(elementOf(node));
  const animations = runningAnimations();
  const moves = (/** @type {Animation} */ animation) =>
    /** @type {KeyframeEffect} */ (animation.effect).getKeyframes().some((frame) => Object.keys(frame).some((key) => MOVING_PROPERTIES.test(key)));
  if (animations.some(({ animation, target, length }) => target && around.includes(target) && length < Infinity && moves(animation))) throw new NotReady('moving');

  const pulsing = around.some(isPulsing);
  if (!pulsing && !scrolled && !animations.length && !hasChangedSinceFrame()) return;
  const before = centreOf(node);
  await (pulsing ? pause(PULSE_MS) : nextFrame());
  const after = current(node);
  if (!after) throw new NotReady('stale');
  if (differ(before, centreOf(after))) throw new NotReady('moving');
}

/** Scrolls to a node, makes sure that it is still, and finds the point to send input to. @param {Aim} aim */
export async function takeAim({ handle, at }) {
  const first = liveNode(handle);
  const { found, cover, scrolling } = locate(first, at);
  if (!found) throw new NotReady('covered', cover);
  if (scrolling.hasMoved()) {
    noteInput();
    lastBoxes.set(first, union(boxesOf(first)));
  }
  await requireStill(first, scrolling.hasMoved());
  const node = liveNode(handle);
  const hit = hitAt(found.point);
  const reaches = (/** @type {Element} */ landed) => {
    const element = elementOf(current(node) ?? node);
    return element !== null && (standsFor(element, landed) || (holds(element, landed) && operatedBy(landed) === operatedBy(found.hit)));
  };
  if (!hit || !reaches(hit)) throw new NotReady('moving');
  return { node, point: found.point, box: union(inView(node).parts.concat(areasOf(node, at).slice(0, Number(!!at)))), reaches };
}

/** What blocks and what hides a node, wherever it is scrolled to. The page is left as it was. @param {Aim} aim */
export function reachOf({ handle, at }) {
  const node = liveNode(handle);
  const element = elementOf(node);
  const { found, cover, scrolling } = locate(node, at);
  let hider = '';
  const seenAt = atEachPlace(node, at, PLACES, (parts) => {
    const points = parts.flatMap((part) => (at ? [0.5] : [0.5, 0.1, 0.9]).map((share) => pixelIn(part, share, 0.5)));
    const hiders = points.map((point) => hiderAt(node, point));
    const hidden = hiders.filter((layer) => layer !== undefined);
    if (hidden.length) hider ||= nameCover(hidden[0], element);
    return hidden.length * 2 < points.length ? points[hiders.indexOf(undefined)] : undefined;
  });
  scrolling.restore();
  return { blockedBy: found ? undefined : cover, hiddenBy: seenAt ? undefined : hider || EDGE, point: found?.point ?? seenAt };
}

/** Scrolls a node into view and clear of sticky bars, as far as that is possible. @param {Aim} aim */
export function reveal({ handle, at }) {
  const node = liveNode(handle);
  const element = elementOf(node);
  if (!locate(node, at).found && parentOf(element)) bringIntoView(element, () => union(areasOf(node, at)), 0.5);
  noteInput();
  return pointIn(union(areasOf(node, at)), 0.5, 0.5);
}
