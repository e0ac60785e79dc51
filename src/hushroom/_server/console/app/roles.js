// The server's groups of roles. The server enforces them; here they only decide what is offered.

export const STEWARDS = ["steward"];
export const ASKERS = ["steward", "analyst"];
export const DECIDERS = ["steward", "officer"];
export const OVERSEERS = ["steward", "officer", "auditor"];
export const PARTIES = ["party"];
