from catalog import uploads
from tests.access.world import SECRET, Call, routes


def replaced(w):
    (file := w.disk / "newer.csv").write_text("id\n2\n")
    first, _ = (uploads.upload_file(w.owner, file, f"/{SECRET}/{SECRET} twice") for _ in range(2))
    return first.pk


routes(
    {
        "GET /pause": lambda w: Call("stranger"),
        "DELETE /pause": lambda w: Call("admin"),
        "DELETE /transactions/{id}": lambda w: Call("owner", {"id": w.once(replaced)}),
    }
)
