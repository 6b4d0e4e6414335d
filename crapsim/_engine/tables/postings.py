"""The account by bet, on the tables. The kernel only counts the uses of each record."""

from array import array

import numpy as np

from crapsim._strategy.account import Account, AccountCell, Postings


class RecordPostings:
    """What each record of a table posts. One thread adds to it while others read it."""

    def __init__(self) -> None:
        self.distinct: dict[tuple[AccountCell, int], int] = {}  # numbered in order
        self.pairs = array("q")  # a record's address, and the number of one of its postings

    @property
    def bytes(self) -> int:
        return 200 * len(self.distinct) + 50 * len(self.pairs)

    def note(self, address: int, postings: Postings) -> None:
        for posting in postings:
            self.pairs.extend((address, self.distinct.setdefault(posting, len(self.distinct))))


class Uses:
    """One thread's count for each address of a table."""

    def __init__(self, postings: RecordPostings, words: int) -> None:
        self._postings, self.counts = postings, np.zeros(words, np.int64)

    def post(self, account: Account) -> None:
        if not len(self.counts):
            return
        # These are copies, since another thread may be adding. The pairs must be taken first.
        pairs, distinct = np.asarray(self._postings.pairs[:]), list(self._postings.distinct)
        addresses, numbers = pairs.reshape(-1, 2).T
        known, times = np.searchsorted(addresses, len(self.counts)), np.zeros(len(distinct), int)
        np.add.at(times, numbers[:known], self.counts[addresses[:known]])
        for (cell, amount), count in zip(distinct, times.tolist(), strict=True):
            account.add(cell, count * amount)
