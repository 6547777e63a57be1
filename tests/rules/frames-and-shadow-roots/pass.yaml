url: ${BASE_URL}/index.html
name: Frames and open shadow roots are searched without being named
steps:
  - fill: { label: Voucher, value: SPRING }
  - assertText: { id: code, equals: SPRING }
  - tap: Redeem
  - tap: Approve
  - tap: Sign
  - fill: { label: Card number, value: "4242" }
  - assertText: { id: card, equals: "4242" }
  - tap: Pay
  - assertCount: { role: button, count: 4 }
  - tap: Redeem
  - assertText: { id: log, equals: "got: nested-shadow scaled-frame nested-frame cross-origin nested-shadow" }
