// What lies over a point: what would take a tap there, and what hides it from sight.

import { elementOf, holds, lineage, tagOf } from './dom.js';
import { alphaOf, opacityOf } from './region.js';
import { operatedBy } from './semantics.js';
import { untouchables } from './snapshot.js';

/** @typedef {import('./dom.js').Point} Point */

/** A cover that lets less than this through hides what is under it. */
const OPAQUE = 0.05;
const NAMED_WORDS = 12;

/** The element that input at this point goes to. @param {Point} point */
export function hitAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  while (hit?.shadowRoot) {
    const root = hit.shadowRoot;
    // For slotted text the host is the answer, although the text is drawn inside the root.
    const direct = root.elementFromPoint(x, y);
    const inner = direct === hit ? root.elementsFromPoint(x, y).find((element) => element.getRootNode() === root) : direct;
    if (!inner) break;
    hit = inner;
  }
  return hit;
}

/** Whether input that lands on `hit` does what input on `element` would. @param {Element} element @param {Element} hit */
export function standsFor(element, hit) {
  const control = operatedBy(element);
  if (operatedBy(hit) !== control) return false;
  if (holds(element, hit)) return true;
  // Labels and decorations of a control count as the control.
  if (control && !control.hasAttribute('onclick')) return true;
  const style = getComputedStyle(element);
  return holds(hit, element) && (control === element || style.display === 'contents' || style.pointerEvents === 'none');
}

/** A cover in words: its tag, and the first words on it or on what it belongs to. @param {Element} cover @param {Element} covered */
export function nameCover(cover, covered) {
  const layers = lineage(cover).filter((outer) => outer === cover || !holds(outer, covered));
  const floating = layers.findLast((layer) => getComputedStyle(layer).position !== 'static') ?? cover;
  const text = holds(floating, covered) ? '' : (floating.getAttribute('aria-label') ?? /** @type {HTMLElement} */ (floating).innerText ?? '');
  const words = text.trim().split(/\s+/);
  return tagOf(floating) + (text.trim() ? ` "${words.slice(0, NAMED_WORDS).join(' ')}${words.length > NAMED_WORDS ? '…' : ''}"` : '');
}

/** @param {Document | ShadowRoot} root @param {Point} point @returns {Element[]} */
function stackAt(root, point) {
  const own = root.elementsFromPoint(point.x, point.y).filter((element) => element.getRootNode() === root);
  return own.flatMap((element) => (element.shadowRoot ? [...stackAt(element.shadowRoot, point), element] : [element]));
}

/** @param {CSSStyleDeclaration} style */
function backgroundAlpha({ backgroundColor, backgroundImage, backgroundRepeat, backgroundSize }) {
  const stops = backgroundImage.includes('gradient(') ? backgroundImage.match(/rgba?\([^)]*\)/g) : null;
  const picture = backgroundImage.startsWith('url(') && (backgroundRepeat === 'repeat' || backgroundSize === 'cover');
  return Math.max(alphaOf(backgroundColor), stops ? Math.min(...stops.map(alphaOf)) : Number(picture));
}

/** @param {Element} element @param {Point} point */
function liesAt(element, { x, y }) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return x >= left && x < right && y >= top && y < bottom;
}

/** How much `layer` hides of `element` under it. @param {Element} layer @param {Element} element @param {Point} point */
function paintOver(layer, element, point) {
  const alphas = [];
  if (!holds(layer, element) && liesAt(layer, point)) {
    alphas.push(layer.matches('img, video, iframe') ? 1 : backgroundAlpha(getComputedStyle(layer)));
  } else {
    // It was hit outside its own box, or above its own content: through a pseudo-element.
    for (const pseudo of layer.matches(':modal') ? ['::backdrop'] : ['::before', '::after']) {
      const style = getComputedStyle(layer, pseudo);
      if (style.position !== 'static') alphas.push(backgroundAlpha(style) * opacityOf(style));
    }
  }
  const own = lineage(layer).filter((outer) => !holds(outer, element));
  return own.reduce((alpha, outer) => alpha * opacityOf(getComputedStyle(outer)), Math.max(0, ...alphas));
}

/** The opaque layer that hides `node` at this point, if any. @param {Node} node @param {Point} point */
export function hiderAt(node, point) {
  const element = elementOf(node);
  // An animation makes them answer hit tests for a moment, without a change that the app could see.
  const touchable = untouchables.filter((layer) => liesAt(layer, point)).map((layer) => layer.animate({ pointerEvents: ['auto', 'auto'] }, 1e6));
  const stack = stackAt(document, point);
  for (const animation of touchable) animation.cancel();

  // An element's children are part of it, but they can cover its own text.
  let own = stack.findIndex((layer) => (node === element ? holds(element, layer) : layer === element));
  if (own < 0) own = stack.findIndex((layer) => holds(layer, element));
  let showing = 1;
  return stack.slice(0, own < 0 ? undefined : own).find((layer) => (showing *= 1 - paintOver(layer, element, point)) < OPAQUE);
}
