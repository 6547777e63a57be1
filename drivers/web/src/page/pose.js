// Holds what never stops at a fixed point for one picture, then lets it go on as if nothing happened.

import { roots, runningAnimations } from './activity.js';
import { focusedElement } from './dom.js';
import { isTextField } from './semantics.js';

/** @type {(() => void)[]} */
let releases = [];

function caretHolder() {
  const focused = focusedElement();
  return focused instanceof HTMLElement && (isTextField(focused) || focused.isContentEditable) ? focused : undefined;
}

function animatedDrawings() {
  const animations = [...roots].flatMap((root) => [...root.querySelectorAll('animate, animateMotion, animateTransform')]);
  const drawings = animations.flatMap((animation) => /** @type {SVGElement} */ (animation).ownerSVGElement ?? []);
  return [...new Set(drawings)].filter((drawing) => !drawing.animationsPaused());
}

/** Whether a picture of this document needs `holdStill`. */
export function isRestless() {
  return !!caretHolder() || runningAnimations().length > 0 || animatedDrawings().length > 0;
}

export function holdStill() {
  for (const { animation, length } of runningAnimations()) {
    const { currentTime, playbackRate } = animation;
    // Unlike `pause` and `finish`, this neither overrides the page's CSS nor tells it that the animation ended.
    animation.playbackRate = 0;
    animation.currentTime = length === Infinity ? Math.max(0, animation.effect?.getTiming().delay ?? 0) : length - 0.01;
    releases.push(() => Object.assign(animation, { currentTime, playbackRate }));
  }
  for (const drawing of animatedDrawings()) {
    const time = drawing.getCurrentTime();
    drawing.pauseAnimations();
    // Late enough that what runs once is over.
    drawing.setCurrentTime(60);
    releases.push(() => {
      drawing.setCurrentTime(time);
      drawing.unpauseAnimations();
    });
  }
  // An animation reaches into shadow roots and past a content security policy, and mutates nothing.
  const caret = caretHolder()?.animate({ caretColor: ['transparent', 'transparent'] }, 1e6);
  releases.push(() => caret?.cancel());
}

export function release() {
  for (const undo of releases) undo();
  releases = [];
}
