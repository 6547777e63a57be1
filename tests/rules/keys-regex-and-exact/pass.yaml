url: ${BASE_URL}/index.html
name: regex is a pattern, and exact refuses a partial match
steps:
  - tap: { regex: "Order #\\d+" }
  - tap: { regex: "^\\d+ items$" }
  - assertCount: { role: button, regex: "^Order #", count: 2 }
  - assertNotVisible: { regex: "Refund #\\d+" }
  - assertNotVisible: { regex: "^received" }
  - tap: { text: Reorder, exact: true }
  - assertVisible: Payment received
  - assertVisible: { text: Payment received late, exact: true }
  - assertNotVisible: { text: Payment received, exact: true }
  - assertText: { id: log, equals: "got: digits anchored exact" }
