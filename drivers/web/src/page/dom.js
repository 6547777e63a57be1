// The document as it is drawn: through shadow roots and slots, with a lasting number for each node.

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */

const WIDEST_SCROLLBAR = 24;

/** @type {WeakMap<Node, number>} */
const handles = new WeakMap();
/** @type {Map<number, Node>} */
const known = new Map();
// A random start keeps the handles of different documents and frames apart.
let lastHandle = crypto.getRandomValues(new Uint32Array(1))[0] * 2 ** 20;

/** Names a node for the driver, until `forgetNodes`. @param {Node} node */
export function handleOf(node) {
  const handle = handles.get(node) ?? ++lastHandle;
  handles.set(node, handle);
  known.set(handle, node);
  return handle;
}

/** @param {number} handle */
export function nodeOf(handle) {
  return known.get(handle);
}

export function forgetNodes() {
  known.clear();
}

/** @param {Node} node @returns {Element | null} */
export function parentOf(node) {
  const parent = /** @type {Element} */ (node).assignedSlot ?? node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  return parent?.nodeType === Node.ELEMENT_NODE ? /** @type {Element} */ (parent) : null;
}

/** @param {Element} element @returns {Iterable<Node>} */
export function childrenOf(element) {
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return slotted.length ? slotted : (element.shadowRoot ?? element).childNodes;
}

/** The element itself, or the one that holds a run of text. @param {Node} node */
export function elementOf(node) {
  return /** @type {Element} */ (node.nodeType === Node.TEXT_NODE ? parentOf(node) : node);
}

/** An element, then everything around it. @param {Element | null} element */
export function lineage(element) {
  const chain = [];
  for (; element; element = parentOf(element)) chain.push(element);
  return chain;
}

/** @param {Element} outer @param {Element} inner */
export function holds(outer, inner) {
  return lineage(inner).includes(outer);
}

/** The focused element, inside shadow roots too. */
export function focusedElement() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return focused;
}

/** @param {Element} element */
export function isFrame(element) {
  return element.localName === 'iframe' || element.localName === 'frame';
}

/** The boxes that a node is drawn in, one for each line. @param {Node} node @returns {Box[]} */
export function boxesOf(node) {
  const drawn = (/** @type {DOMRectList} */ rects) => [...rects].filter((rect) => rect.width > 0 && rect.height > 0);
  const own = node.nodeType === Node.ELEMENT_NODE ? drawn(/** @type {Element} */ (node).getClientRects()) : [];
  if (own.length) return own;
  const range = document.createRange();
  range.selectNodeContents(node);
  return drawn(range.getClientRects());
}

/** @param {Box} a @param {Box} b @returns {Box} */
export function intersection(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/** @param {Box[]} boxes At least one. @returns {Box} */
export function union(boxes) {
  return boxes.reduce((a, b) => ({
    left: Math.min(a.left, b.left),
    top: Math.min(a.top, b.top),
    right: Math.max(a.right, b.right),
    bottom: Math.max(a.bottom, b.bottom),
  }));
}

/** Whether a box is more than the one pixel that text for screen readers is kept in. @param {Box} box */
export function hasSize(box) {
  return box.right - box.left > 1 && box.bottom - box.top > 1;
}

/** The viewport without its scrollbars. @returns {Box} */
export function viewportBox() {
  const { clientWidth, clientHeight } = document.scrollingElement ?? document.documentElement;
  // A larger gap is a phone that has zoomed out to fit a wide page.
  const side = (/** @type {number} */ outer, /** @type {number} */ inner) => (Math.abs(outer - inner) <= WIDEST_SCROLLBAR ? inner : outer);
  return { left: 0, top: 0, right: side(innerWidth, clientWidth), bottom: side(innerHeight, clientHeight) };
}

/** @param {Box} box @param {number} across @param {number} down @returns {Point} */
export function pointIn(box, across, down) {
  return { x: box.left + (box.right - box.left) * across, y: box.top + (box.bottom - box.top) * down };
}

/** A short name such as `<div id="veil">`, which stays the same while its content changes. @param {Element} element */
export function tagOf(element) {
  const id = element.getAttribute('id');
  const firstClass = element.classList[0];
  return `<${element.localName}${id ? ` id="${id}"` : firstClass ? ` class="${firstClass}"` : ''}>`;
}
