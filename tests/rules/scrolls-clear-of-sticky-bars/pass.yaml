url: ${BASE_URL}/index.html
name: A target is scrolled clear of fixed and sticky bars
steps:
  - tap: First
  - tap: Second
  - fill: { label: Comment, value: Nice }
  - assertText: { id: comment, equals: Nice }
  - tap: Fourth
  - tap: Third
  - tap: Second
  - assertText: { id: log, equals: "got: under-footer down lower-row upper-row down" }
