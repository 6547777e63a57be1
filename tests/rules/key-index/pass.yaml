url: ${BASE_URL}/index.html
name: index counts visible matches from 0 in reading order
steps:
  - tap: { text: Play, index: 0 }
  - tap: { text: Play, index: 1 }
  - tap: { text: Play, index: 2 }
  - tap: { text: Play, index: 3 }
  - tap: { role: button, index: 4 }
  - tap: { text: Play, index: 5 }
  # Scrolling does not renumber them.
  - tap: { text: Play, index: 0 }
  - assertText: { id: log, equals: "got: first second third fourth fifth sixth first" }
