url: ${BASE_URL}/index.html
name: A bare string matches text, name, label or placeholder, literally
steps:
  - tap: Compose
  - tap: Open settings
  - tap: Archive thread
  - tap: Print page
  - tap: Attach file
  - tap: Star message
  - tap: Close panel
  - tap: Send now
  - fill: { text: Recipient, value: ada }
  - fill: { text: Subject, value: Minutes }
  - fill: { text: Search mail, value: invoices }
  - assertText: { id: to, equals: ada }
  - assertText: { id: subject, equals: Minutes }
  - assertText: { id: find, equals: invoices }
  - assertNotVisible: Dear Grace
  - tap: v1.2
  - tap: Yes|No
  - tap: "#urgent"
  - tap: "Inbox (3) [new"
  - tap: '<b> & C:\tmp'
  - assertNotVisible: Comp.*
  - assertText: { id: log, equals: "got: text aria-label labelledby title alt svg-title sr-name submit dot bar hash brackets markup" }
