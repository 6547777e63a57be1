url: ${BASE_URL}/index.html
name: A visible label stands for its hidden control
steps:
  - assertVisible: { role: checkbox, label: Gift wrap, checked: false }
  - check: Gift wrap
  - assertVisible: { role: checkbox, label: Gift wrap, checked: true }
  - check: { role: checkbox, text: Newsletter }
  - uncheck: { label: Dark mode }
  - check: { role: radio, label: Express }
  - assertVisible: { label: Standard, checked: false }
  - check: Text me
  - tap: { id: wrap }
  - assertCount: { role: checkbox, count: 4 }
  - assertNotVisible: { label: Beta features }
  - assertText: { id: log, equals: "got: wrap-on news-on dark-off fast-on sms-on wrap-off" }
