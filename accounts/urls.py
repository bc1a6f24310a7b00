from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts import views

urlpatterns = [
    path("sign-in", views.SignInView.as_view(), name="sign-in"),
    path("sign-in/<int:user_id>-<slug:secret>", views.sign_in_by_link),
    path("sign-out", LogoutView.as_view()),
    path("password", views.password, name="password"),
]
