"""Writing to a ledger, in the order that survives a crash: objects, log, checkpoint, tables."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ledger import footprints, records
from ledger.api.registry import kinds
from ledger.api.sources import Source, Target
from ledger.disk import documents, files, names, schemas
from ledger.disk.files import Hashed
from ledger.errors import LedgerError, UsageError
from ledger.output.progress import note, track
from ledger.records import Record, Step
from ledger.release import location
from ledger.release.location import PathLike
from ledger.signing import dsse
from ledger.signing.keys import SigningKey
from ledger.store import lock, reading_ahead, retractions
from ledger.store.authority import Authority
from ledger.store.lineage import Lineage
from ledger.store.log import Log, read_folder_head
from ledger.store.staging import Staging
from ledger.store.tables import StoredTables
from verifier.engine import premises, staleness

_ASK_TO_WRITE = (
    "give another with --key, or send your public key (ledger keys new, ledger keys export) to an "
    "author, and ask them to run ledger keys authorize"
)


class Workspace:
    """A ledger and the key that signs for it. Neither is made before the first record."""

    def __init__(self, ledger: PathLike | None = None, key: PathLike | None = None) -> None:
        self.folder = location.find(ledger)
        self.log = Log(self.folder, cached=True)
        self._named_key = key or os.environ.get("LEDGER_KEY")
        if not files.is_vacant(self.folder) and not self.exists:
            raise UsageError(f"{self.folder} is neither a ledger nor an empty folder")

    @property
    def exists(self) -> bool:
        return location.is_ledger(self.folder)

    @cached_property
    def tables(self) -> StoredTables:
        return StoredTables(self.log, kinds())

    @cached_property
    def source(self) -> Source:
        location.require_format(self.folder)
        self.log.refresh()
        return Source(self.log, self.log.objects, self.tables)

    @property
    def key_path(self) -> Path:
        """Find the named key, or else a stored key that the ledger accepts, or else the default."""
        from ledger.signing import keyring

        known = self.exists and not self._named_key
        return keyring.choose(self._named_key, self.source.log.authority.active if known else ())

    @cached_property
    def key(self) -> SigningKey:
        from ledger.signing import keyring

        # Another writer may just have made the key and the ledger, so the key is looked for last.
        if self.exists and not self.key_path.exists():
            raise UsageError(f"none of your keys may write to {self.folder}: {_ASK_TO_WRITE}")
        return keyring.signing_key(self.key_path)

    def require_writable(self) -> None:
        """Fail if the key may not write here. Call it before long work, whose result needs it."""
        if self.exists and self.key.public not in self.source.log.authority.active:
            fault = f"the key {self.key.public.id} may not write to this ledger"
            raise UsageError(f"{fault}: {_ASK_TO_WRITE}")
        if self._named_key:
            _ = self.key  # Reading the key fails now if it cannot be opened.

    def find(
        self, step: str, version: int, parameters: Mapping[str, Any], inputs: Mapping[str, str]
    ) -> Record | None:
        """Find an unretracted record of this step with the same version, parameters and inputs."""
        if not self.exists:
            return None
        found = self.source.with_recipes([records.recipe(step, version, parameters, inputs)])
        return next((record for record in found if not self.source.retraction(record)), None)

    def read(self, digest: str) -> bytes:
        return self.log.objects.read(digest)

    def made_by(self, digest: str) -> list[Record]:
        return self.source.made_by(digest) if self.exists else []

    def resolve(self, prefix: str) -> Target:
        return self.source.resolve(prefix)

    def create(self, origin: str | None = None) -> bool:
        """Make the ledger, whole or not at all. Return False if another process just made it."""
        origin = origin or f"ledger/{os.urandom(8).hex()}"
        step = records.housekeeping(records.INIT, key=self.key.public.openssh)
        try:
            with files.new_folder(self.folder) as folder:
                log, authority = Log(folder, cached=True), Authority(origin)
                with Staging(log.objects) as staging:
                    first = _sign(step, _stage(step, staging), 0, authority, [self.key], staging)
                    staging.commit()
                log.append([first], authority, self.key)
                location.mark(folder)
                if self.folder.name == location.FOLDER:
                    location.keep_from_git(folder)
        except (OSError, UsageError):
            if self.exists and self.source.record(0).origin != origin:
                return False
            raise
        return True

    @contextmanager
    def locked(self) -> Iterator[Source]:
        """Hold off other writers, so that what is read stays true until the next append."""
        source = self.source
        with lock.held(self.folder):
            self.tables.refresh()
            yield source

    def append(self, steps: Sequence[Step], *, successor: SigningKey | None = None) -> list[Record]:
        """Record all the steps or none. One that is already recorded gives its old record.

        `successor` is the new key of a rotation, which signs too.
        """
        steps = [self.placed(step) if _adds_from_disk(step) else step for step in steps]
        for step in steps:
            _validate(step)
        if not steps:
            return []
        if not self.exists and self.create():
            note(f"Made a ledger in {self.folder}.")
        location.require_format(self.folder)
        with lock.held(self.folder), Staging(self.log.objects) as staging:
            outputs = [_stage(step, staging) for step in steps]
            try:
                self.log.refresh()
            except LedgerError:  # A staged file may mend the damaged record that stopped it.
                staging.commit(among=read_folder_head(self.folder)[1])
            self.tables.refresh()
            self.require_writable()
            self._require_inputs(steps, outputs)
            signers = [self.key, successor] if successor else [self.key]
            authority = self.log.authority.copy()
            with staging.syncing_meanwhile():
                recorded = self._sign_new(steps, outputs, authority, signers, staging)
            fresh = list({r.index: r for r in recorded if r.index >= self.log.size}.values())
            staging.commit()
            if fresh:
                self.log.append(fresh, authority, signers[-1])
                retractions.keep_up(self.log, len(fresh))
            self.tables.store()
        return recorded

    def placed(self, step: Step) -> Step:
        """Note the working folder in a step that names its files from there."""
        folder = location.working_folder(self.folder)
        return replace(step, notes={**step.notes, footprints.FOLDER: folder}) if folder else step

    def _is_latest(self, twin: Record, step: Step) -> bool:
        """Tell whether a record still says all that recording its step again would say.

        It does not if a later record replaced one of its files, as when an edit is undone.
        """
        if footprints.folder_of(twin) != step.notes.get(footprints.FOLDER, ""):
            return False
        if premises.REINSTATES in step.notes:
            return False
        if not staleness.footprint(twin, kinds()):
            return True
        later = Lineage(list(self.log.records(twin.index)))
        return staleness.Timeline(later, kinds()).is_latest(twin)

    def _require_inputs(self, steps: Sequence[Step], made: Sequence[Mapping[str, Hashed]]) -> None:
        available, needed = set[str](), dict[str, str]()
        for step, outputs in zip(steps, made, strict=True):
            needed |= {d: name for name, d in step.inputs.items() if d not in available}
            available |= {digest for digest, _ in outputs.values()}
        for maker in self.source.makers(list(needed)):
            if not self.source.retraction(maker):
                for digest in maker.outputs.values():
                    needed.pop(digest, None)
        if needed:
            digest, name = next(iter(needed.items()))
            raise LedgerError(f"the input {name} ({digest}) is not recorded, or was retracted")

    def _sign_new(
        self,
        steps: Sequence[Step],
        made: Sequence[Mapping[str, Hashed]],
        authority: Authority,
        signers: Sequence[SigningKey],
        staging: Staging,
    ) -> list[Record]:
        sums = [records.sum_of({name: d for name, (d, _) in out.items()}) for out in made]
        twins: dict[tuple[str, str], Record] = {}
        for old in self.source.with_recipes(sums, "outputs_sha256"):
            twins[old.recipe, old.outputs_sha256] = old
        recorded, index = [], self.log.size
        for step, outputs, total in zip(steps, made, sums, strict=True):
            identity = records.recipe(step.name, step.version, step.parameters, step.inputs), total
            twin = twins.get(identity)
            if twin and (retraction := self.source.retraction(twin)):
                note(f"Recording {twin.label} again, though it was retracted.")
                step = replace(step, notes={**step.notes, "reinstates": retraction.digest})
                twin = None
            if twin and twin.index < self.log.size and not self._is_latest(twin, step):
                # Within one second the envelopes would be equal, and a log holds each only once.
                step = replace(step, notes={**step.notes, "repeats": twin.digest})
                twin = None
            if not twin or step.name in records.KEY_STEPS:
                twins[identity] = _sign(step, outputs, index, authority, signers, staging)
                index += 1
            recorded.append(twins[identity])
        return recorded


def own_key(key: PathLike | None) -> SigningKey:
    """Read the named key, or else the default one, which is made when it is first needed."""
    from ledger.signing import keyring

    return keyring.signing_key(keyring.choose(key))


def _adds_from_disk(step: Step) -> bool:
    return step.name == records.ADD and premises.KEEPS not in step.notes


def _validate(step: Step) -> None:
    kind = kinds().get(step.name.partition("/")[0])
    if not kind or step.name not in kind.steps:
        raise LedgerError(f"no installed kind of evidence has the step {step.name}")
    names.check_all(step.outputs, step.name)
    for name, schema in kind.steps[step.name].items():
        if (content := step.outputs.get(name)) is not None:
            data = content if isinstance(content, bytes) else documents.read_bytes(content)
            schemas.load(data, schema, f"{name} of {step.name}")


def _stage(step: Step, staging: Staging) -> dict[str, Hashed]:
    outputs = track(step.outputs.items(), "Storing", len(step.outputs), after=0.5)
    with reading_ahead.cleared(list(step.outputs.values())) as answers:
        return {
            names.normalise(name): staging.put_cleared(*read) if read else staging.put(given, name)
            for (name, given), read in zip(outputs, answers, strict=True)
        }


def _sign(
    step: Step,
    outputs: Mapping[str, Hashed],
    index: int,
    authority: Authority,
    signers: Sequence[SigningKey],
    staging: Staging,
) -> Record:
    """Sign a step, and check the new record by the same rules as one that is read from a log."""
    envelope = dsse.seal(records.statement(step, authority.origin, outputs), signers)
    return authority.admit(envelope, index, staging.put(envelope, step.name)[0])
