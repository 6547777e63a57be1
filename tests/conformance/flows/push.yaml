url: ${BASE_URL}/
app: org.example.conformance
steps:
  - push: { from: note.txt, to: /sdcard/Download/note.txt }
  - assertVisible: "Received note.txt: hello"
