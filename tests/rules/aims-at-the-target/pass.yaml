url: ${BASE_URL}/index.html
name: A tap lands on its target, not on something inside or beside it
steps:
  - tap: { id: card }
  - tap: { id: row }
  - tap: Inbox
  - tap: { role: link, text: Fine print }
  - check: { id: agree }
  - assertVisible: { id: agree, checked: true }
  - tap: { id: wedge }
  - tap: { id: tall }
  - assertText: { id: log, equals: "got: card row badged wrapped wedge tall" }
