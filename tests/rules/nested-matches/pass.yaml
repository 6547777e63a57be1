url: ${BASE_URL}/index.html
name: Nested matches are one match, the innermost
steps:
  - assertCount: { text: Recent, count: 1 }
  - assertCount: { text: Upload, count: 1 }
  - assertCount: { text: Shared, count: 1 }
  - tap: Recent
  - tap: Upload
  - tap: Shared
  - tap: { role: listitem, text: Budget }
  - tap: { id: box, text: Trash }
  - tap: Starred
  - assertVisible: { id: star, checked: true }
  - assertText: { id: log, equals: "got: innermost button link child inner-box" }
