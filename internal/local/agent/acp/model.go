package acp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
)

// setModelMethod is how agents chose a model before ACP had configuration options.
const setModelMethod = "session/set_model"

// modelChoice is what an agent says about its models when it opens a conversation.
type modelChoice struct {
	// optionID is the configuration option that selects the model. It is empty for an agent that has setModelMethod instead.
	optionID, current string
	available         []string
}

func readModelChoice(answer []byte) (choice modelChoice) {
	values := func(list gjson.Result) {
		for _, value := range list.Array() {
			choice.available = append(choice.available, value.String())
		}
	}
	if option := gjson.GetBytes(answer, `configOptions.#(category=="model")`); option.Exists() {
		choice.optionID, choice.current = option.Get("id").Str, option.Get("currentValue").Str
		values(option.Get("options.#.value"))
		values(option.Get("options.#.options.#.value|@flatten"))
	} else {
		choice.current = gjson.GetBytes(answer, "models.currentModelId").Str
		values(gjson.GetBytes(answer, "models.availableModels.#.modelId"))
	}
	return choice
}

// chooseModel makes the conversation use the job's model, if it names one, and reports the model in use.
func (r *run) chooseModel(session sdk.SessionId) error {
	choice, wanted := r.client.models, r.job.Model
	if wanted == "" || wanted == choice.current {
		r.host.Model(choice.current)
		return nil
	}
	unknown := func(why string) error {
		return &agent.Error{Code: agent.CodeUnknownModel, Message: fmt.Sprintf("%s cannot use the model %q: %s", r.client.name, wanted, why)}
	}
	method, request := setModelMethod, object{"sessionId": session, "modelId": wanted}
	switch {
	case len(choice.available) == 0:
		return unknown("it offers no choice of models; leave the task's model out")
	case !slices.Contains(choice.available, wanted):
		return unknown("its models are " + agent.Excerpt(strings.Join(choice.available, ", ")))
	case choice.optionID != "":
		method, request = sdk.AgentMethodSessionSetConfigOption, object{"sessionId": session, "configId": choice.optionID, "value": wanted}
	}
	err := r.client.call(method, request, nil, noTimeout)
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		return unknown(errorText(refusal))
	} else if err == nil {
		r.host.Model(wanted)
	}
	return err
}

// ChoosesModel implements [agent.ModelChooser].
func (*Driver) ChoosesModel() {}
