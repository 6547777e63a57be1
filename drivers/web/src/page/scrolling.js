// Bringing things into view, as far as a person could.

import { noteInput, noteScrollPosition } from './activity.js';
import { clippersOf, pageScroller, scrollAxes, windowOf } from './region.js';

/** @typedef {import('./dom.js').Box} Box */

/** One scroll leaves the rest in view, so that nothing slips by under a sticky bar. */
const SCROLL_SHARE = 0.7;

/** @param {Element} element */
function scrollerOf(element) {
  return element === document.documentElement ? pageScroller() : element;
}

/**
 * Scrolls everything around `element` until `area` lies at `place` of each window: 0 is the top, 1 the bottom.
 * @param {Element} element @param {() => Box} area @param {number} place
 */
export function bringIntoView(element, area, place) {
  for (const clipper of clippersOf(element)) {
    const { x, y } = scrollAxes(clipper);
    const [box, view] = [area(), windowOf(clipper)];
    const offSideways = box.left < view.left || box.right > view.right;
    scrollerOf(clipper).scrollBy({
      left: x && offSideways ? Math.round((box.left + box.right - view.left - view.right) / 2) : 0,
      top: y ? Math.round((box.top + box.bottom) / 2 - view.top - (view.bottom - view.top) * place) : 0,
      behavior: 'instant',
    });
  }
}

/** Remembers how everything around `element` is scrolled. @param {Element} element */
export function rememberScrolling(element) {
  const positions = clippersOf(element).map(scrollerOf).map((scroller) => ({ scroller, left: scroller.scrollLeft, top: scroller.scrollTop }));
  const moved = () => positions.filter(({ scroller, left, top }) => scroller.scrollLeft !== left || scroller.scrollTop !== top);
  return {
    hasMoved: () => moved().length > 0,
    restore() {
      for (const { scroller, left, top } of moved()) {
        scroller.scrollTo({ left, top, behavior: 'instant' });
        noteScrollPosition(scroller);
      }
    },
  };
}

/** Scrolls by most of a window, and says whether anything moved. @param {Element} element @param {string} direction */
export function scrollOnce(element, direction) {
  const scroller = scrollerOf(element);
  const sign = direction === 'up' || direction === 'left' ? -1 : 1;
  const vertical = direction === 'up' || direction === 'down';
  if (!scrollAxes(element)[vertical ? 'y' : 'x']) return false;
  const { scrollLeft, scrollTop } = scroller;
  const distance = Math.round(sign * SCROLL_SHARE * (vertical ? scroller.clientHeight : scroller.clientWidth));
  scroller.scrollBy({ [vertical ? 'top' : 'left']: distance, behavior: 'instant' });
  const moved = scroller.scrollLeft !== scrollLeft || scroller.scrollTop !== scrollTop;
  if (moved) noteInput();
  return moved;
}
