// HTML drag and drop. A real drag hands over to the operating system, where no driver can finish it.

import { nextFrame, noteInput } from './activity.js';
import { hitAt } from './cover.js';
import { isFrame, lineage } from './dom.js';

/** @typedef {import('./dom.js').Point} Point */

/** Sends the events of a drag, if what lies at `from` is `draggable`. @param {{ from: Point, to: Point }} request */
export async function dragAndDrop({ from, to }) {
  const source = lineage(hitAt(from)).find((element) => element.getAttribute('draggable') === 'true');
  if (!source) return false;
  const dataTransfer = new DataTransfer();
  /** Whether the page cancelled the event. @param {Element | null} target @param {string} type @param {Point} point */
  const send = async (target, type, { x, y }) => {
    if (!target || isFrame(target)) throw new Error('a draggable element cannot be dropped into another frame');
    const event = new DragEvent(type, { bubbles: true, cancelable: true, composed: true, clientX: x, clientY: y });
    // Firefox would give each event a copy of its own, which forgets the data.
    Object.defineProperty(event, 'dataTransfer', { value: dataTransfer });
    target.dispatchEvent(event);
    noteInput();
    await nextFrame();
    return event.defaultPrevented;
  };

  if (await send(source, 'dragstart', from)) return false;
  await send(hitAt(to), 'dragenter', to);
  const accepted = await send(hitAt(to), 'dragover', to);
  await send(hitAt(to), accepted ? 'drop' : 'dragleave', to);
  await send(source, 'dragend', to);
  if (!accepted) throw new Error('the element was dragged, but nothing there takes a drop');
  return true;
}
