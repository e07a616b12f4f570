package secret_test

import _ "github.com/errand/errand/internal/testkit/testenv/cleantemp" // Keeps temporary folders outside any repository.
