from libraryd.storage.transactions import Transactions


class Service:
    """A use case is a method: it takes its caller, and runs as a `read` or a `change`."""

    def __init__(self, transactions: Transactions) -> None:
        self.transactions = transactions
