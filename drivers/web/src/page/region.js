// Where content can be seen, scrolling if need be, given what clips it.

import { hasSize, intersection, lineage, viewportBox } from './dom.js';

/** @typedef {import('./dom.js').Box} Box */
/**
 * The room for content by how it is positioned, since a positioned box escapes the clipping of
 * ancestors that are not its containing block.
 * @typedef {{ flow: Box, absolute: Box, fixed: Box }} Region
 */

/** @type {Box} */
const NOWHERE = { left: 0, top: 0, right: -1, bottom: -1 };

/** The element whose `overflow` applies to the viewport rather than to itself. */
function viewportStyler() {
  const root = document.documentElement;
  return getComputedStyle(root).overflow === 'visible' && document.body ? document.body : root;
}

export function pageScroller() {
  return document.scrollingElement ?? document.documentElement;
}

/** Along which axes a person can scroll an element, or the page for the root. @param {Element} element */
export function scrollAxes(element) {
  const isPage = element === document.documentElement;
  if (!isPage && element === document.body && element === viewportStyler()) return { x: false, y: false };
  const { overflowX, overflowY } = getComputedStyle(isPage ? viewportStyler() : element);
  const allows = (/** @type {string} */ overflow) => overflow === 'auto' || overflow === 'scroll' || (isPage && overflow === 'visible');
  const scroller = isPage ? pageScroller() : element;
  return {
    x: allows(overflowX) && scroller.scrollWidth > scroller.clientWidth + 1,
    y: allows(overflowY) && scroller.scrollHeight > scroller.clientHeight + 1,
  };
}

/** `view`, widened along each scrollable axis to all that can be scrolled into it. @param {Element} element @param {Box} box @param {Box} view */
function scrollableExtent(element, box, view) {
  const axes = scrollAxes(element);
  const scroller = element === document.documentElement ? pageScroller() : element;
  const { direction, flexDirection } = getComputedStyle(element);
  const extent = { ...view };
  if (axes.x) {
    const fromEnd = (direction === 'rtl') !== (flexDirection === 'row-reverse');
    extent.left = (fromEnd ? box.right - scroller.scrollWidth : box.left) - scroller.scrollLeft;
    extent.right = extent.left + scroller.scrollWidth;
  }
  if (axes.y) {
    const fromEnd = flexDirection === 'column-reverse';
    extent.top = (fromEnd ? box.bottom - scroller.scrollHeight : box.top) - scroller.scrollTop;
    extent.bottom = extent.top + scroller.scrollHeight;
  }
  return extent;
}

/** @returns {Region} */
export function pageRegion() {
  const page = scrollableExtent(document.documentElement, viewportBox(), viewportBox());
  return { flow: page, absolute: page, fixed: viewportBox() };
}

/** @param {CSSStyleDeclaration} style */
function anchorsFixed(style) {
  const effects = [style.transform, style.translate, style.scale, style.rotate, style.filter, style.perspective];
  return effects.some((effect) => effect && effect !== 'none') || /paint|layout|strict|content/.test(style.contain) || style.willChange.includes('transform');
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
function clipsOverflow(element, style) {
  if (style.overflow === 'visible' || style.display === 'inline' || style.display === 'contents') return false;
  return element !== document.documentElement && !(element === document.body && element === viewportStyler());
}

/** Modal dialogs and popovers are drawn above the page, free of their ancestors. @param {Element} element */
export function isInTopLayer(element) {
  return (element.localName === 'dialog' && element.matches(':modal')) || (element.hasAttribute('popover') && element.matches(':popover-open'));
}

/** What `clip` and `clip-path` leave of an element. @param {CSSStyleDeclaration} style @param {Box} box @returns {Box | undefined} */
function clipShape(style, box) {
  const clip = /^rect\((.*)\)$/.exec(style.getPropertyValue('clip'));
  if (clip && (style.position === 'absolute' || style.position === 'fixed')) {
    const [top, right, bottom, left] = clip[1].split(',').map(parseFloat);
    if (right - left <= 1 || bottom - top <= 1) return NOWHERE;
  }
  if (style.clipPath === 'none') return undefined;
  if (/^(circle|ellipse)\(0(px|%)?[ )]/.test(style.clipPath)) return NOWHERE;
  const length = (/** @type {string} */ text, /** @type {number} */ extent) => (parseFloat(text) || 0) * (text.endsWith('%') ? extent / 100 : 1);
  const [width, height] = [box.right - box.left, box.bottom - box.top];
  const inset = /^inset\(([^()]*?)( round .*)?\)/.exec(style.clipPath);
  if (inset) {
    const [top, right = top, bottom = top, left = right] = inset[1].split(' ');
    return { left: box.left + length(left, width), top: box.top + length(top, height), right: box.right - length(right, width), bottom: box.bottom - length(bottom, height) };
  }
  const corners = /^polygon\(([^()]*)\)/.exec(style.clipPath)?.[1].split(', ').map((corner) => corner.split(' '));
  const flat = (/** @type {number} */ axis) => corners?.every((corner) => parseFloat(corner[axis]) === parseFloat(corners[0][axis]));
  return flat(0) || flat(1) ? NOWHERE : undefined;
}

/**
 * The room that an element has, and the region that it leaves to its children.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {Box} box @param {Region} outer
 */
export function enter(element, style, box, outer) {
  const { position } = style;
  const region = { ...(isInTopLayer(element) ? pageRegion() : outer) };
  const shape = clipShape(style, box);
  if (shape) for (const key of /** @type {const} */ (['flow', 'absolute', 'fixed'])) region[key] = intersection(region[key], shape);
  const room = position === 'fixed' ? region.fixed : position === 'absolute' ? region.absolute : region.flow;

  region.flow = room;
  if (clipsOverflow(element, style)) {
    const view = intersection(box, room);
    if (style.overflowX === 'visible') Object.assign(view, { left: room.left, right: room.right });
    if (style.overflowY === 'visible') Object.assign(view, { top: room.top, bottom: room.bottom });
    region.flow = hasSize(view) ? scrollableExtent(element, box, view) : NOWHERE;
  }
  if (anchorsFixed(style)) region.fixed = region.absolute = region.flow;
  else if (position !== 'static') region.absolute = region.flow;
  return { room, region };
}

/** The elements that clip `element`'s content, innermost first, ending in the root if it moves with the page. @param {Element} element */
export function clippersOf(element) {
  const clippers = [];
  let position = 'static';
  for (const outer of lineage(element)) {
    const style = getComputedStyle(outer);
    const escapes = position === 'fixed' || (position === 'absolute' && style.position === 'static');
    if (escapes && !anchorsFixed(style)) continue;
    if (clipsOverflow(outer, style)) clippers.push(outer);
    position = style.position;
    if (isInTopLayer(outer)) break;
  }
  return position === 'fixed' ? clippers : [...clippers, document.documentElement];
}

/** The window that a clipper gives onto its content. @param {Element} clipper @returns {Box} */
export function windowOf(clipper) {
  if (clipper === document.documentElement) return viewportBox();
  const { left, top, right, bottom } = clipper.getBoundingClientRect();
  const { overflowX, overflowY } = getComputedStyle(clipper);
  return {
    ...(overflowX === 'visible' ? { left: -Infinity, right: Infinity } : { left, right }),
    ...(overflowY === 'visible' ? { top: -Infinity, bottom: Infinity } : { top, bottom }),
  };
}

/** The opacity of a computed colour. @param {string} colour */
export function alphaOf(colour) {
  const alpha = /^rgba\(.*, ([\d.]+)\)$|\/ ([\d.]+)\)$/.exec(colour);
  return alpha ? Number(alpha[1] ?? alpha[2]) : 1;
}

/** How much of an element and its content shows. @param {CSSStyleDeclaration} style */
export function opacityOf(style) {
  return Number(style.opacity) * Number(/opacity\(([\d.]+)\)/.exec(style.filter)?.[1] ?? 1);
}
