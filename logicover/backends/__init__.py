"""Who solves the LPs and MIPs. Every solver is imported when it is first used."""
