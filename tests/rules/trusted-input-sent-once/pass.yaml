url: ${BASE_URL}/index.html
name: Input is trusted and sent once, whatever the page does with it
steps:
  - tap: Sequence
  - tap: No effect
  - tap: Rebuild
  - tap: Charge
  - doubleTap: Zoom
  - hover: Hint
  - fill: { label: Item, value: tea }
  - type: pot
  - press: Enter
  - clear: { label: Item }
  - press: Enter
  - assertText: { id: log, equals: "got: pointerdown mousedown pointerup mouseup click inert replaced slow click1 click2 dblclick hover submit:teapot submit:" }
