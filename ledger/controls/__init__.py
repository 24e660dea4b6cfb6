"""The house's controls: approvals, restrictions, the policy, the staff log and alerts."""
