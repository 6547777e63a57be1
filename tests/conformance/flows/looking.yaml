url: ${BASE_URL}/
app: org.example.conformance
steps:
  - assertCount: { role: listitem, count: 40 }
  - assertText: { role: status, equals: Ready }
  - read: { role: listitem, index: 2, into: THIRD }
  - wait: 1ms
  - fill: { label: Name, value: "${THIRD}" }
  - assertText: { role: status, contains: Row 3 }
  - screenshot: named
