import pytest


@pytest.fixture
def own_plugins(monkeypatch):
    """Whatever the test registers or loads is forgotten after it."""
    import go2_training.config
    import go2_training.env.env  # noqa: F401 (Ours register first, so that they stay.)
    from go2_policy import plugins, registry
    from go2_policy.pipeline.terms import TERMS

    tables = TERMS, plugins.SOURCES, plugins.REWARDS, plugins.TERMINATIONS, plugins.TASKS, plugins.BACKENDS
    for table in tables:
        monkeypatch.setattr(table, "_items", dict(table._items))
    monkeypatch.setattr(registry, "_loaded", {})
