package engine_test

import (
	"testing"

	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestOnlyTheFirstPromptHasTheBotsInstructions(t *testing.T) {
	s := enginetest.NewStory(t)
	s.SetInstructions(s.BotID, "Be brief.\n")
	s.Start("Add a route", "Test it")
	s.ExpectPrompt("Be brief.\n\nAdd a route")
	s.Claim()
	s.Complete()
	s.ExpectPrompt("Test it")
}

func TestTheInstructionsAreSentAgainIfTheAgentNeverHadAConversation(t *testing.T) {
	s := enginetest.NewStory(t)
	s.SetInstructions(s.BotID, "Be brief.")
	s.Start("Add a route")
	s.Claim()
	s.Fail()
	s.Type("Try this instead")
	s.ExpectPrompt("Be brief.\n\nTry this instead")
}

func TestAnEmptyDocumentFallsBackToTheDescriptionAndThenTheTitle(t *testing.T) {
	s := enginetest.NewStory(t)
	in := s.NewTask(" ")
	s.Create(in)
	s.ExpectPrompt("A task")
	in.Description = "In more words"
	s.Create(in)
	s.ExpectPrompt("In more words")
}
