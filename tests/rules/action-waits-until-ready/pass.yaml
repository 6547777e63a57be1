url: ${BASE_URL}/index.html
name: An action waits until its target is visible, still, enabled, uncovered and not busy
steps:
  - tap: Begin
  - tap: Appears
  - tap: Slides
  - tap: Unlocks
  - tap: Wakes
  - tap: Surfaces
  - tap: Loads
  - fill: { label: Nickname, value: ada }
  - assertText: { id: g, equals: ada }
  - assertText: { id: log, equals: "got: visible still enabled aria-enabled uncovered idle" }
