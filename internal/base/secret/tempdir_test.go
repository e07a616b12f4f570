package secret_test

import _ "github.com/errand/errand/internal/testkit/testenv/cleantemp" // Temporary folders are in no repository.
