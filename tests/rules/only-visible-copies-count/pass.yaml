url: ${BASE_URL}/index.html
name: Only what a person could see, scrolling if need be, counts
steps:
  - assertCount: { text: Save, count: 1 }
  - tap: Save
  - assertNotVisible: Undisplayed note
  - assertNotVisible: Invisible note
  - assertNotVisible: Transparent note
  - assertNotVisible: Collapsed note
  - assertNotVisible: Shrunk note
  - assertNotVisible: Clipped note
  - assertNotVisible: Parked note
  - assertNotVisible: Raised note
  - assertNotVisible: Drawer note
  - assertNotVisible: Sheet note
  - assertNotVisible: Skipped note
  - assertNotVisible: Spoken note
  - assertNotVisible: Folded note
  - assertNotVisible: Dialog note
  - assertNotVisible: Inkless note
  - assertNotVisible: Sizeless note
  - assertNotVisible: Unslotted note
  - assertVisible: Decorative note
  - tap: Override
  - tap: Floating
  - tap: Deep
  - tap: Wide
  - assertVisible: Bottom
  - tap: Bottom
  # Scrolled out above the viewport is not parked.
  - tap: Advanced
  - assertVisible: Folded note
  - tap: { text: Save, within: { css: details } }
  - assertText: { id: log, equals: "got: real shown-again escaped in-scroller sideways below-fold unfolded" }
