from django.contrib.auth.views import LogoutView
from django.urls import path

from games.access import public

from . import views

urlpatterns = [
    path("sign-in/", views.sign_in, name="sign-in"),
    path("sign-in/code/", views.second_factor, name="second-factor"),
    path("sign-up/", views.sign_up, name="sign-up"),
    path("sign-out/", public(LogoutView.as_view(next_page="sign-in")), name="sign-out"),
    path("account/password/", views.change_password, name="password"),
]
