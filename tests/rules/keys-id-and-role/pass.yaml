url: ${BASE_URL}/index.html
name: id is a whole DOM id or test id, and role is the ARIA role
steps:
  - tap: { id: save }
  - tap: { id: publish }
  - tap: { id: ":r1:.a[0]" }
  - tap: { id: 007 }
  - tap: { id: share }
  - assertNotVisible: { id: all }
  - tap: { role: link, text: Open }
  - tap: { role: button, text: Open }
  - tap: { role: tab, text: Open }
  - tap: { role: checkbox }
  - tap: { role: radio }
  - tap: { role: switch }
  - tap: { role: button, text: Rename }
  - assertText: { role: heading, equals: Workspace }
  - assertText: { role: textbox, equals: a@example.com }
  - assertText: { role: searchbox, equals: lamps }
  - assertText: { role: spinbutton, equals: "4" }
  - assertCount: { role: slider, count: 1 }
  - assertCount: { role: combobox, count: 1 }
  - assertCount: { role: navigation, count: 1 }
  - assertCount: { role: listitem, count: 2 }
  - assertCount: { role: row, count: 3 }
  - assertCount: { role: columnheader, count: 2 }
  - assertCount: { role: cell, count: 4 }
  - assertText: { id: log, equals: "got: dom-id test-id odd-id digits shown-id link button tab checkbox radio switch aria-button" }
