// Getting fields ready for real key presses, and setting those that have no keys to press.

import { noteInput } from './activity.js';
import { NotReady, liveNode } from './aim.js';
import { elementOf, focusedElement, handleOf, holds, isFrame } from './dom.js';
import { caughtFileField } from './guard.js';
import { isTextField } from './semantics.js';

/** Their keys depend on the locale and the browser, but their value has one spelling. */
const PICKED_TYPES = ['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week'];

/** The control behind a handle, which may name the label that stands for it. @param {number} handle */
function fieldOf(handle) {
  const element = elementOf(liveNode(handle));
  return /** @type {HTMLElement} */ ((element instanceof HTMLLabelElement && element.control) || element);
}

/** @param {HTMLElement} field */
function takeFocus(field) {
  window.focus();
  field.focus({ preventScroll: true });
  noteInput();
  const focused = focusedElement();
  return !!focused && holds(field, focused);
}

/** @param {Element} field */
function announceChange(field) {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/** @param {{ handle: number }} request */
export function focusField({ handle }) {
  if (!takeFocus(fieldOf(handle))) throw new NotReady('other', 'the field does not take the focus');
}

/** Focuses a field and selects what it holds. @param {{ handle: number }} request @returns {'picked' | 'empty' | 'selected'} */
export function beginFill({ handle }) {
  const field = fieldOf(handle);
  focusField({ handle });
  if (!isTextField(field)) {
    getSelection()?.selectAllChildren(field);
    return field.textContent ? 'selected' : 'empty';
  }
  if (PICKED_TYPES.includes(field.type)) return 'picked';
  field.select();
  return field.value || field.validity.badInput ? 'selected' : 'empty';
}

/** Sets a date, time, colour or range. @param {{ handle: number, value: string }} request */
export function pick({ handle, value }) {
  const field = /** @type {HTMLInputElement} */ (fieldOf(handle));
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = value;
  if (value && !trial.value) throw new Error(`a ${field.type} field takes its value in ISO form, such as 2028-02-29 or 14:30`);
  // Frameworks shadow the setter and would take the value for one that they already know.
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value')?.set?.call(field, value);
  announceChange(field);
}

/**
 * Chooses an option. Where it can, it silently moves next to the option and names the arrow key
 * that gets there, so that the app sees one trusted change. On macOS that key opens the list instead.
 * @param {{ handle: number, index: number }} request
 */
export function beginChoice({ handle, index }) {
  const list = /** @type {HTMLSelectElement} */ (fieldOf(handle));
  const usable = (/** @type {number} */ at) => list.options[at]?.matches(':enabled:not([hidden])');
  if (!usable(index)) throw new NotReady('stale');
  const keysWork = takeFocus(list) && !list.multiple && !/Mac|iP/.test(navigator.platform) && getComputedStyle(list).appearance !== 'base-select';
  if (keysWork && (index > 0 || usable(1))) {
    list.selectedIndex = index > 0 ? index - 1 : 1;
    return index > 0 ? 'ArrowDown' : 'ArrowUp';
  }
  list.options[index].selected = true;
  announceChange(list);
  return null;
}

/** The file field that a handle names, or the one whose chooser a tap on it opened. @param {{ handle: number, caught: boolean }} request */
export function fileField({ handle, caught }) {
  if (caught && !caughtFileField) throw new Error('it is not a file field, and tapping it opened no file chooser');
  const field = (caught && caughtFileField) || fieldOf(handle);
  if (!field.isConnected) {
    // WebDriver takes only elements that are in the document.
    document.head.append(field);
    field.addEventListener('change', () => field.remove(), { once: true });
  }
  noteInput();
  return { handle: handleOf(field), multiple: field.hasAttribute('multiple') };
}

/** Whether anything here has the focus, and the frame that has it, if one does. */
export function findFocus() {
  const focused = focusedElement();
  const held = !!focused && (focused !== document.body || document.body.isContentEditable);
  return { held, frame: focused && isFrame(focused) ? handleOf(focused) : undefined };
}

/** Erases what this origin has stored, as far as a script can. */
export async function eraseStorage() {
  const erase = () => [localStorage, sessionStorage].forEach((storage) => storage.clear());
  erase();
  // Apps save their state as they are left.
  for (const type of ['pagehide', 'visibilitychange', 'unload']) addEventListener(type, erase);
  // A database that is open goes once the page has been left.
  for (const { name } of await indexedDB.databases()) if (name) indexedDB.deleteDatabase(name);
  if (!isSecureContext) return;
  await Promise.all((await caches.keys()).map((name) => caches.delete(name)));
  await Promise.all(((await navigator.serviceWorker?.getRegistrations()) ?? []).map((worker) => worker.unregister()));
}
