url: ${BASE_URL}/index.html
name: label and placeholder each find their own field
steps:
  - fill: { label: City, value: Lima }
  - fill: { placeholder: City, value: Cusco }
  - fill: { label: Street, value: Calle 9 }
  - select: { label: Country, option: Peru }
  - fill: { label: Notes, value: Knock }
  - fill: { label: Postcode, value: 01500 }
  - fill: { label: Phone, value: "555" }
  - fill: { placeholder: Gift message, value: Enjoy }
  - assertText: { id: city, equals: Lima }
  - assertText: { id: hint, equals: Cusco }
  - assertText: { id: city2, equals: "" }
  - assertText: { id: street, equals: Calle 9 }
  - assertText: { id: notes, equals: Knock }
  - assertText: { id: zip, equals: "01500" }
  - assertText: { id: phone, equals: "555" }
  - assertText: { id: gift, equals: Enjoy }
  - assertNotVisible: { placeholder: Postcode }
  - assertText: { id: log, equals: "got: pe" }
