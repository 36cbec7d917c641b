.PHONY: test-verbs
test-verbs: guest ## Run the transports' conformance suite on Soft-RoCE
	@$(MAKE) e2e E2E_NEEDS= TEST=VerbsConformanceSuite
