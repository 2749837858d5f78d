"""The parts of the store, over one connection."""

from graph.model.settings import Settings
from graph.store.blobs import Blobs
from graph.store.checkouts import Checkouts
from graph.store.commits import Commits
from graph.store.database import Database
from graph.store.edges import Edges
from graph.store.ledger import Ledger
from graph.store.migrate import migrate
from graph.store.steps import Steps
from graph.store.task_runs import TaskRuns
from graph.store.test_runs import TestRuns
from graph.store.timelines import Timelines
from graph.store.tokens import TokenStore
from graph.store.versions import Versions


class Store:
    def __init__(self, settings: Settings) -> None:
        """Connects and migrates."""
        self.database = Database(settings)
        try:
            migrate(self.database)
        except BaseException:
            self.database.close()
            raise
        self.ledger = Ledger(self.database)
        self.steps = Steps(self.database)
        self.checkouts = Checkouts(self.database)
        self.blobs = Blobs(self.database)
        self.commits = Commits(self.database)
        self.versions = Versions(self.database)
        self.edges = Edges(self.database)
        self.timelines = Timelines(self.database)
        self.runs = TestRuns(self.database)
        self.task_runs = TaskRuns(self.database)
        self.tokens = TokenStore(self.database, self.ledger)
        self.ledger.on_import += [self.blobs.forget, self.commits.forget]

    def positions(self) -> dict[str, int]:
        """Up to where each timeline needs vectors. Knowledge comes first, since there is little of it."""
        revision = self.ledger.revision()
        knowledge = {each.name: each.summarised for each in self.timelines.by(revision)}
        return knowledge | {step.timeline: newest for step, newest in self.steps.heads(revision)}

    def close(self) -> None:
        self.database.close()
