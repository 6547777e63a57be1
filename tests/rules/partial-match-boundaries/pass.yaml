url: ${BASE_URL}/index.html
name: A partial match keeps its case and whole words and numbers
steps:
  - tap: Billing
  - tap: Archived
  - tap: "42"
  - tap: Map
  - tap: 注文を確定
  - tap: Passkey
  - tap: ชำระเงิน
  - assertVisible: "19.99"
  - assertVisible: 1,250
  - assertVisible: 1300円
  - assertNotVisible: Saved
  - assertNotVisible: billing
  - assertNotVisible: Cart
  - assertNotVisible: total
  - assertNotVisible: Grö
  - assertNotVisible: sum
  - assertNotVisible: кот
  - assertNotVisible: "99"
  - assertNotVisible: "19.9"
  - assertNotVisible: 250 points
  - assertNotVisible: Balance 1
  - assertNotVisible: 300円
  - assertText: { id: log, equals: "got: middle punctuation sentence-end second-occurrence japanese chinese thai" }
