import { converseTwice } from "./conversation.mjs";

export default {
  async test(_controller, env) {
    console.log(JSON.stringify(await converseTwice(env.BASE_URL)));
  },
};
