from uuid import UUID

from ninja import Router

from catalog.api.base import Request
from catalog.models import MASTER
from live.views import live_view
from ontology import defining, describing
from ontology.actions import managing

router = Router()


class ObjectTypeChange(defining.ObjectTypeShape):
    version: int
    # If a dataset is given, it takes the place of the backing dataset.
    backing: UUID | None = None


class ActionChange(managing.ActionDraft):
    version: int


@router.get("/ontology", response=list[describing.OntologyEntry])
@live_view
def list_types(request: Request) -> list[describing.OntologyEntry]:
    return describing.list_types(request.auth)


@router.get("/datasets/{id}/ontology", response=describing.DatasetOntology)
@live_view
def get_dataset_ontology(request: Request, id: UUID, branch: str = MASTER) -> describing.DatasetOntology:
    return describing.describe_dataset(request.auth, id, branch)


@router.post("/object-types", response=describing.ObjectTypeInfo)
def define_object_type(request: Request, body: defining.NewObjectType) -> describing.ObjectTypeInfo:
    return describing.describe_type(request.auth, defining.define_object_type(request.auth, body).pk)


@router.get("/object-types/{id}", response=describing.ObjectTypeInfo)
@live_view
def get_object_type(request: Request, id: UUID) -> describing.ObjectTypeInfo:
    return describing.describe_type(request.auth, id)


@router.put("/object-types/{id}", response={204: None})
def change_object_type(request: Request, id: UUID, body: ObjectTypeChange) -> None:
    defining.change_object_type(request.auth, id, body, body.version, body.backing)


@router.post("/link-types", response=describing.LinkTypeDetail)
def define_link_type(request: Request, body: defining.NewLinkType) -> describing.LinkTypeDetail:
    return describing.describe_link(request.auth, defining.define_link_type(request.auth, body).pk)


@router.get("/link-types/{id}", response=describing.LinkTypeDetail)
@live_view
def get_link_type(request: Request, id: UUID) -> describing.LinkTypeDetail:
    return describing.describe_link(request.auth, id)


@router.put("/link-types/{id}", response={204: None})
def renew_link_type(request: Request, id: UUID, backing: UUID | None = None) -> None:
    defining.renew_link_type(request.auth, id, backing)


@router.post("/object-types/{id}/actions", response=int)
def create_action(request: Request, id: UUID, body: managing.ActionDraft) -> int:
    return managing.create_action(request.auth, id, body).pk


@router.put("/actions/{id}", response={204: None})
def change_action(request: Request, id: int, body: ActionChange) -> None:
    managing.change_action(request.auth, id, body, body.version)


@router.delete("/actions/{id}", response={204: None})
def delete_action(request: Request, id: int) -> None:
    managing.delete_action(request.auth, id)
