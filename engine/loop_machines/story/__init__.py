"""Stories: short scripts played through the real engine and ledger, with no GitHub and no model."""
