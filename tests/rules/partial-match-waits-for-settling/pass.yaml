url: ${BASE_URL}/index.html
name: A partial match counts only once no better one is on its way
steps:
  - tap: By timer
  - tap: Download
  - tap: By request
  - tap: Send
  - tap: By region
  - tap: Print
  - tap: Close
  - assertText: { id: log, equals: "got: after-timer after-request after-busy only-partial" }
