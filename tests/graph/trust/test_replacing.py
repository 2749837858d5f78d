def test_a_service_notices_that_its_database_was_replaced(new_store, repo, new_repo):
    repo.commit({"a.py": "def before(): pass\n"})
    (other := new_repo()).commit({"b.py": "def after(): pass\n"})
    with new_store() as first:
        first.index(repo, name="shop")
        assert first.ask("resolve", "shop", id="before")["id"] == "shop:a.py::before"
        first.service.following.stop()
        first.service.vectors.stop()
        with new_store() as second:
            second.index(other, name="shop")
            assert first.ask("resolve", "shop", id="after")["id"] == "shop:b.py::after"
