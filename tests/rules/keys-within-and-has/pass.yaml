url: ${BASE_URL}/index.html
name: within looks inside a match, and has keeps what holds one
steps:
  - tap: { role: button, text: Remove, within: { role: row, text: Blue mug } }
  - tap: { text: Remove, within: { role: row, has: Sold out } }
  - tap: { text: Remove, within: { role: row, has: { role: link } } }
  - assertCount: { role: row, has: { role: button }, count: 3 }
  - assertCount: { role: row, has: Recall notice, count: 1 }
  - tap: { text: Edit, within: { role: listitem, text: Phone, within: { id: work } } }
  - tap: { text: Edit, index: 0, within: { css: section, has: { role: heading, text: Work } } }
  - tap: { text: Edit, within: { id: widget } }
  - assertNotVisible: { text: Teapot, within: { id: home } }
  - assertText: { id: log, equals: "got: mug set teapot work-phone work-street shadow" }
