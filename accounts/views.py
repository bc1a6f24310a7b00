from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from accounts import links

CAME_BY_LINK = "came_by_link"


class SignInForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "Wrong username or password."}


class SignInView(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    redirect_authenticated_user = True


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Serves as Django's CSRF_FAILURE_VIEW. Signing in changes the token, which outdates the forms in other tabs."""
    onward = SignInView(request=request).get_success_url()
    is_sign_in = request.path in (reverse("sign-in"), reverse("admin:login"))
    if is_sign_in and request.user.is_authenticated and request.POST.get("username") == request.user.get_username():
        return redirect(onward)
    return render(request, "accounts/form_expired.html", {"onward": onward}, status=403)


@require_GET
@never_cache
def sign_in_by_link(request: HttpRequest, user_id: int, secret: str) -> HttpResponse:
    if user := links.redeem(user_id, secret):
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        request.session[CAME_BY_LINK] = True
        return redirect("password")
    if request.user.pk == user_id:
        return redirect("/")
    return render(request, "accounts/link_expired.html", status=410)


@login_required
@never_cache
def password(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    choosing = request.session.get(CAME_BY_LINK) or not user.has_usable_password()
    form = (SetPasswordForm if choosing else PasswordChangeForm)(user, request.POST or None)
    if form.is_valid():
        form.save()
        request.session.pop(CAME_BY_LINK, None)
        update_session_auth_hash(request, user)
        return redirect("/" if choosing else "/account?password=changed")
    return render(request, "accounts/password.html", {"form": form, "choosing": choosing})
