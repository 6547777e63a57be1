url: ${BASE_URL}/index.html
name: Relative keys go by what is drawn, and an action takes the nearest
steps:
  - tap: { text: Pick, above: Stage }
  - tap: { text: Pick, below: Stage }
  - tap: { text: Pick, leftOf: Stage }
  - tap: { text: Pick, rightOf: Stage }
  - tap: { text: Book, rightOf: Balcony }
  - tap: { text: Book, near: Balcony }
  - assertCount: { text: Pick, rightOf: Stage, count: 2 }
  - assertCount: { text: Book, near: Balcony, count: 1 }
  - assertNotVisible: { text: Pick, below: Balcony }
  - assertNotVisible: { text: Book, above: Stage }
  - assertNotVisible: { text: Book, near: Exit }
  - assertText: { id: log, equals: "got: above below left right same-row off-row" }
