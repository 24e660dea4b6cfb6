"""A pack is checked against keys that its reader trusts, never against the one that it names."""

import shutil
import zipfile
from io import BytesIO, StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from games.audit import signing, trusted_packs
from games.audit.pack import format
from ledger.books.chain import BooksFault
from tests.support import servers
from tests.support.cast import deposit

from .test_pack import sign_again

pytestmark = pytest.mark.usefixtures("sqlite")


def verify_ledger(*words):
    call_command("verify_ledger", *words, stdout=(said := StringIO()), stderr=StringIO())
    return said.getvalue()


def zipped(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder))


def test_a_pack_forged_with_another_key_fails_however_it_is_passed(export, settings):
    own, own_key = settings.CASINO_SIGNING_KEY, signing.public_key()
    genuine = export()
    # The forger even lists the house's key as an older one of theirs.
    settings.CASINO_SIGNING_KEY, settings.CASINO_OLD_PUBLIC_KEYS = "77" * 32, [own_key]
    forged, forgers_key = export(), signing.public_key()
    settings.CASINO_SIGNING_KEY, settings.CASINO_OLD_PUBLIC_KEYS = own, []
    for words in [
        ("--pack", forged),
        ("--pack", zipped(forged)),
        ("--pack", forged, "--earlier", forged),
        ("--pack", forged, "--earlier", genuine),
        ("--pack", genuine, "--earlier", forged),
        ("--earlier", forged),
        ("--pack", genuine, "--key", forgers_key),
    ]:
        with pytest.raises(CommandError, match="does not bear the house's signature"):
            verify_ledger(*words)
    with pytest.raises(BooksFault, match="signature"), trusted_packs.verified(forged):
        pass
    assert "The pack is sound" in verify_ledger("--pack", zipped(genuine), "--earlier", genuine)
    assert "The books are sound" in verify_ledger("--earlier", zipped(genuine))

    settings.CASINO_SIGNING_KEY, settings.CASINO_OLD_PUBLIC_KEYS = "55" * 32, [own_key]
    assert "The pack is sound" in verify_ledger("--pack", genuine)


def test_a_machine_uses_the_key_that_it_keeps_and_never_makes_one(export, settings, tmp_path):
    pack, home = export(), tmp_path / "auditor"
    words, env = ("verify_ledger", "--pack", pack, "--earlier", pack), servers.environment(home)
    refused = servers.casino(*words, env=env)
    assert (refused.returncode, "casino public_key" in refused.stderr) == (1, True)
    assert not home.exists()

    home.mkdir(exist_ok=True)
    (home / "signing-key").write_text(str(settings.CASINO_SIGNING_KEY))
    done = servers.casino(*words, env=env)
    assert (done.returncode, signing.public_key() in done.stderr) == (0, True)


def test_one_call_verifies_a_folder_a_zip_or_an_upload(export):
    deposit("player1", 1234)
    folder = export()
    for source in (folder, zipped(folder), BytesIO(zipped(folder).read_bytes())):
        with trusted_packs.verified(source) as pack:
            assert list(pack.register(format.PAYMENTS))[-1][4] == "1234"
    assert not pack.folder.exists()

    entries = folder / format.ENTRIES
    entries.write_bytes(entries.read_bytes().replace(b",1234,", b",1235,"))
    sign_again(folder)
    with pytest.raises(BooksFault, match="do not make"), trusted_packs.verified(folder):
        pass


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_bad_zip_is_refused_by_its_cause(export):
    def with_file(name, data, start=None):
        with zipfile.ZipFile(made := BytesIO(sound if start is None else start), "a") as archive:
            archive.writestr(name, data)
        return made

    sound = zipped(export()).read_bytes()
    long_signature = with_file(format.SIGNATURE, "0" * 2000, b"").getvalue()
    for source, cause in [
        (BytesIO(b"card,code"), "neither a folder nor a readable zip"),
        (BytesIO(sound[:100] + bytes(400) + sound[500:]), "neither a folder nor a readable zip"),
        (with_file("notes.txt", "", b""), "no manifest.json"),
        (with_file(format.ENTRIES, ""), "two files with the same name"),
        (with_file(format.MANIFEST, "{}", long_signature), "too large"),
    ]:
        with pytest.raises(BooksFault, match=cause), trusted_packs.verified(source):
            pass
    with trusted_packs.verified(with_file("notes.txt", "")) as pack:
        assert not (pack.folder / "notes.txt").exists()
