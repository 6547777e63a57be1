"""Serves Django's admin on a free loopback port, with a new database, and prints its address.

Usage: django_site.py DATABASE [CHANGE], where CHANGE is a key of CHANGES, "no-confirmation" or "no-saving".
Once the file DATABASE.released is there, "Save" is called "Store" and searches find nothing.
"""

import os
import sys
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

import django
from django.conf import settings
from django.contrib import admin
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.http import QueryDict
from django.urls import path

CHANGE = sys.argv[2] if len(sys.argv) > 2 else ""
CONSENT = """<div id="consent" style="position: fixed; inset: 0; z-index: 99; background: #0008; padding: 200px">
<p style="background: #fff; padding: 24px">We use cookies
<button onclick="document.cookie = 'consent=1; path=/'; consent.remove()">Accept all</button></p></div>"""
CHANGES = {
    "consent": ("</body>", CONSENT + "</body>"),
    "green-header": ("</head>", "<style>#header { background: #2e7d32 }</style></head>"),
    "renamed-id": ("id_name", "id_title"),
    "store": ('value="Save"', 'value="Store"'),
    "errors": ("</body>", "<script>fetch('/missing.json'); missing()</script></body>"),
}
APPS = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
urlpatterns = []


def change_the_app(get_response):
    def middleware(request):
        if CHANGE == "no-confirmation" and request.path.endswith("/delete/"):
            request.POST = {"post": "yes"}
        if CHANGE == "no-saving" and request.path.endswith("/add/"):
            request.method = "GET"
        is_released = os.path.exists(sys.argv[1] + ".released")
        if is_released and "q" in request.GET:
            request.GET = QueryDict("q=nobody")
        response = get_response(request)
        if is_released:
            response.content = response.content.replace(b'value="Save"', b'value="Store"')
        if CHANGE in CHANGES and "consent" not in request.COOKIES:
            old, new = CHANGES[CHANGE]
            response.content = response.content.replace(old.encode(), new.encode())
        return response

    return middleware


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64


settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
    DEBUG=True,
    INSTALLED_APPS=[f"django.contrib.{app}" for app in APPS],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "__main__.change_the_app",
    ],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    ROOT_URLCONF="__main__",
    SECRET_KEY="only for tests",
    STATIC_URL="/static/",
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
)
django.setup()
urlpatterns.append(path("admin/", admin.site.urls))
call_command("migrate", verbosity=0)
os.environ["DJANGO_SUPERUSER_PASSWORD"] = os.environ["PASSWORD"]
call_command("createsuperuser", interactive=False, username="ada", email="", verbosity=0)
server = make_server("127.0.0.1", 0, StaticFilesHandler(get_wsgi_application()), Server)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
