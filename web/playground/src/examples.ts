import { getOperationAST, parse } from "graphql";
import whoAmI from "../examples/01-who-am-i.graphql";
import createBot from "../examples/02-create-bot.graphql";
import startTask from "../examples/03-start-task.graphql";
import findTasks from "../examples/04-find-tasks.graphql";
import watch from "../examples/05-watch.graphql";
import botClaims from "../examples/06-bot-claims.graphql";
import botAsks from "../examples/07-bot-asks.graphql";
import inbox from "../examples/08-inbox.graphql";
import answer from "../examples/09-answer.graphql";
import botFinishes from "../examples/10-bot-finishes.graphql";
import taskDetail from "../examples/11-task-detail.graphql";
import { isRemembered } from "./remembered";

/** A tab that is ready to run. */
export interface Example {
  name: string;
  query: string;
  variables: string;
  headers: string;
}

const asBot = { Authorization: "Bearer {{botToken}}" };

/** The tabs of a first visit, in the order to run them. */
export const examples = [
  example(whoAmI),
  example(createBot),
  example(startTask),
  example(findTasks),
  example(watch),
  example(botClaims, asBot),
  example(botAsks, asBot),
  example(inbox),
  example(answer),
  example(botFinishes, asBot),
  example(taskDetail),
];

function example(query: string, headers: object = {}): Example {
  const operation = getOperationAST(parse(query));
  const names = (operation?.variableDefinitions ?? []).map(({ variable }) => variable.name.value);
  const variables = Object.fromEntries(names.filter(isRemembered).map((name) => [name, `{{${name}}}`]));
  return { name: operation?.name?.value ?? "", query, variables: paneText(variables), headers: paneText(headers) };
}

function paneText(values: object): string {
  return Object.keys(values).length > 0 ? JSON.stringify(values, null, 2) : "";
}
