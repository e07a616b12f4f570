package engine

import (
	"errors"

	"github.com/errand/errand/internal/base/id"
)

// Evaluate applies a rule until it has all the parts that it reads. load must add the missing ones to the state.
func Evaluate(state *State, env Env, rule func(*Change) error, load func(missing []Key) error) (*Effects, error) {
	// Each try gets the same new ids, because the key of a missing part may contain one.
	newID, made := env.NewID, map[id.Kind][]id.ID{}
	for {
		used := map[id.Kind]int{}
		env.NewID = func(kind id.Kind) id.ID {
			if used[kind]++; used[kind] > len(made[kind]) {
				made[kind] = append(made[kind], newID(kind))
			}
			return made[kind][used[kind]-1]
		}
		effects, err := Apply(state, env, rule)
		missing, notLoaded := errors.AsType[*NotLoadedError](err)
		if !notLoaded {
			return effects, err
		}
		if err := load(missing.Keys); err != nil {
			return nil, err
		}
	}
}
