import pytest

import trickgym as tg
from trickgym.agents.specs import WEIGHTS


def test_a_checkpoint_with_one_bit_changed_is_refused(tmp_path):
    content = bytearray((WEIGHTS / "euchre.safetensors").read_bytes())
    content[-4] ^= 1
    (tmp_path / "policy.safetensors").write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        tg.agent(tmp_path, "euchre")
